"""The bundled experiments, one file each."""
