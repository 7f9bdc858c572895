agents:
  analyst: { enabled: false }
  planner: &small
    backend: openai
    base_url: http://127.0.0.1:8080/v1
    model: smollm3
    context_tokens: 12288
    max_tokens: 600
    max_calls: 8
    extra_body: { tool_choice: required, temperature: 0.2, parallel_tool_calls: false }
  executor: *small
  reviewer: { <<: *small, min_iterations: 1 }
tasks: { min_timeout_ms: 300000 }
budget: { max_minutes: 5, max_rounds: 3 }
