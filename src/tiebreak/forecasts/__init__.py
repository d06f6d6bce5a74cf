"""What a study is likely to cost, before any label. Nothing here is proved."""
