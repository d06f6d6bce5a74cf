"""`estimate`: one model's accuracy or mean grade, with an interval."""
