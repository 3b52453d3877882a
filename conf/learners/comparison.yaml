# A name in the tables, and how that learner departs from the keys under `learner`.
POTEC: { method: potec }
POTEC untrained: { method: potec, train_first_stage: false }
Two-step greedy: { method: potec, greedy: true }
Regression: { method: regression }
IPS-PG: { method: ips-pg, two_tower: true }
DR-PG: { method: dr-pg, two_tower: true }
