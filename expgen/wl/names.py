"""The literature counts levels in two ways, so anything a person reads gives both."""


def level_name(level: int) -> str:
    return "1-WL (colour refinement)" if level == 1 else f"{level}-FWL (= oblivious {level + 1}-WL)"
