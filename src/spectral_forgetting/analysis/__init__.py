"""`forgetting analyze`: from a finite law to a result, and from the result to a report."""
