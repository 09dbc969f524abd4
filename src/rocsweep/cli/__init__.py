"""The command line. `main` parses, `reading` turns files into columns, `analysis` computes, and the rest prints."""
