agents:
  analyst: { enabled: false }
  planner: &small
    backend: openai
    base_url: http://127.0.0.1:8080/v1
    model: smollm3
    small_model: true
    context_tokens: 12288
    max_tokens: 600
    max_calls: 8
    extra_body:
      tool_choice: required
      temperature: 0.2
      # The model leaves this tag out, and the server then takes its call for prose.
      logit_bias: [["<tool_call>", 14]]
      # So favoured, the tag would start call after call until the reply is cut off.
      stop: ["</tool_call>"]
  executor: *small
  reviewer: { <<: *small, min_iterations: 1 }
tasks: { min_timeout_ms: 720000 }
budget: { max_minutes: 12, max_rounds: 3 }
