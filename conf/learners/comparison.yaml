# A name in the tables, and how that learner departs from the keys under `learner`.
POTEC: { method: potec }
POTEC untrained: { method: potec, train_first_stage: false }
Regression: { method: regression }
IPS-PG: { method: ips-pg }
DR-PG: { method: dr-pg }
