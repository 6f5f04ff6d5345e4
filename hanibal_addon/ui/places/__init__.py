"""Adding seats, queues, chats and spots, and their fields in the sidebar."""
