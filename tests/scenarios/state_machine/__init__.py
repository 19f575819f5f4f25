"""A seeded state machine: people, GitHub and a model do anything in any order, and four invariants hold.

1. A passing conclusion speaks only for the diff that was read, unless its title names a waiver or a rule.
2. A confirmed defect stays, at its severity, until it is fixed or a named person dismisses it.
3. The title is true.
4. A blocked state ends by itself when its cause passes, and has an exit that a person can take.

`episode.py` draws the steps, `people.py` and `model.py` act, `screen.py` reads what GitHub shows, and
`oracle.py` judges it, with `pull_view.py` for each pull request. Only `bot.py` imports the product.
"""
