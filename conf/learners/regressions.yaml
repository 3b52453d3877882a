POTEC: { method: potec }
POTEC pairs only: { method: potec, second_stage: pairs_only }
POTEC pointwise: { method: potec, second_stage: pointwise }
