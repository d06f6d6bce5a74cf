"""What `train` learns with: features, estimators, embeddings, and saving without pickle."""
