"""`select`: one of several models, within ε of the best of them."""
