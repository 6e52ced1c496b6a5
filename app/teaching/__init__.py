"""What a collection teaches a question: its definitions, and the programs that were marked right."""
