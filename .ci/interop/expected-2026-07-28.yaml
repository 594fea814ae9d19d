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
  - sep-2164-resource-not-found
  - input-required-result-non-tool-request
  - caching:sep-2549-prompts-list-caching-hints
  - caching:sep-2549-resources-list-caching-hints
  - caching:sep-2549-resources-templates-list-caching-hints

  # A tool cannot put a question of its own to the client.
  - input-required-result-basic-elicitation
  - input-required-result-basic-list-roots
  - input-required-result-basic-sampling
  - input-required-result-capability-check
  - input-required-result-multi-round
  - input-required-result-multiple-input-requests
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400

  # An answer that comes with no requestState approves nothing.
  - input-required-result-ignore-extra-params

  # A tool cannot change the list of tools.
  - server-stateless:sep-2575-server-sends-tools-list-changed-on-subscription
