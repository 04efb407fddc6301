"""Small sites in the layout of a corpus, made from the model-written kinds of record in `fields/`.

They add what saved real pages seldom have: routes, plain pages, sample values, marks and absent columns.
"""
