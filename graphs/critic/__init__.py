"""TableCritic: answer, criticise, refine with tools, vote."""
