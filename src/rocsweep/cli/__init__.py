"""The command line. `main` parses, `reading` turns files into columns, `findings` computes, and the rest prints."""
