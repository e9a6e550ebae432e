# What do the cabling faults in our cluster cost?
#
# The fabric comes from the output of `ibnetdiscover`: eight hosts on two rails. One uplink is
# missing, one cable runs at half its width, and one host's two cables are swapped.
# `fabricsim inspect own-cluster` lists them.
name: What do the cabling faults in our cluster cost?

node: {preset: dgx-a100, gpus: 2}
fabric:
  type: graph
  from: data/ibnetdiscover.txt
  routing: adaptive

workload:
  collective: allreduce
  algorithm: ring
  size: 1GiB
  placement: gpu[01-08]  # as `squeue` prints a job's nodes

variants:
  repaired:
    fabric.repaired: true
  as-cabled: {}
baseline: repaired
