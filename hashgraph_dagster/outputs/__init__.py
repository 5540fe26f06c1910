"""What is read from the tables for users: queries, exports, the report and alerts."""
