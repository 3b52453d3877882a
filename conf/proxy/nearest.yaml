_target_: cgope.Nearest
