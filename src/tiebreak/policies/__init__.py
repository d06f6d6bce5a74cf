"""What only affects the number of labels: who leads, and which rows come next. Free to change."""
