# What is known of the system behind measured.json.
forbid: [D -> E]
maxParents: { D: 2 }
