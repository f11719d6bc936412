"""Who did what, and when. Each of the `measures` lists the actors of a `log` that clear its bar,
`ranking` takes the best of each list in turn, and `listing` describes them. Start at `finding`.
"""
