# The field's other estimators. docs/methods.md describes them.
SNDR: { _target_: cgope.rivals.sndr }
Switch-DR: { _target_: cgope.rivals.switch_dr }
DRos: { _target_: cgope.rivals.dros }
MIPS: { _target_: cgope.rivals.mips, clusters: 50 }
OffCEM: { _target_: cgope.rivals.offcem, clusters: 50 }
Similarity: { _target_: cgope.rivals.similarity }
