# libunwind for the host's architecture, through its interface for other processes.
TOOL_LIBS += -lunwind-generic -lunwind
