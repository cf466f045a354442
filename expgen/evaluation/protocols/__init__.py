"""The ways to score a model on a benchmark: by training, by BREC's protocol, or by counting unseparated pairs."""
