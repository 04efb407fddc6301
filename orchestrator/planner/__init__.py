"""Who writes the plan: code, a chat model, or the last run. A plan yields rounds of tasks."""
