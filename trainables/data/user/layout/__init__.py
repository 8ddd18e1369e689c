"""What the files of a download mean. Every inference is made here, or else the user is asked."""
