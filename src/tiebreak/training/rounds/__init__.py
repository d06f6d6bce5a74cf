"""How a model is trained for its audits: any heuristic will do."""
