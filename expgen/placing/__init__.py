"""What a model can tell apart: `place`, `probe`, and the protocols of BREC and graph8c."""
