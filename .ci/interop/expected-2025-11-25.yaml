# The scenarios, or single checks, that toolcell does not pass. docs/protocol.md explains each group.
server:
  # Capabilities that the server does not advertise.
  - completion-complete
  - prompts-list
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-embedded-resource
  - prompts-get-with-image
  - resources-list
  - resources-read-text
  - resources-read-binary
  - resources-templates-read
  - resources-subscribe
  - resources-unsubscribe
  - logging-set-level
  - tools-call-with-logging

  # A tool cannot put a question of its own to the client.
  - tools-call-sampling
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
