"""A reader for each form that pictures come in. Each returns a `PictureTable`."""
