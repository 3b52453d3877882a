POTEC: { method: potec }
POTEC untrained: { method: potec, train_first_stage: false }
Two-step greedy: { method: potec, greedy: true }
