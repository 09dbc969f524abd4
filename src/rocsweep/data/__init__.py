"""From any container to checked arrays. Every error about the data is raised here."""
