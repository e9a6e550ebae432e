#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/units.hpp"
#include "core/warnings.hpp"

namespace fabricsim {

/// Every cable of a cluster. Names are plain_name()s, but the switches that make up one chassis,
/// or stand for one switch of Slurm's, are called "whole@part".
struct ClusterMap {
  /// A cable from an adapter to a switch.
  struct Port {
    std::string adapter;
    std::uint32_t leaf = 0;  ///< Index into `switches`
    Bandwidth rate;
  };
  struct Host {
    std::string name;
    std::vector<Port> ports;
  };
  /// Between two switches. A port's number is 0 where it is not known.
  struct Link {
    std::uint32_t from = 0;
    std::uint32_t to = 0;
    Bandwidth rate;
    std::uint32_t from_port = 0;
    std::uint32_t to_port = 0;
  };

  std::vector<std::string> switches;
  std::vector<Host> hosts;
  std::vector<Port> other_ports;  ///< Of no host in `hosts`; `adapter` is a full name
  std::vector<Link> links;
  /// Hosts that share a scale-up domain, where the file says so.
  std::vector<std::vector<std::string>> blocks;
  /// Each link stands for all the cables between its ends.
  bool pooled = false;
  Warnings warnings;

  // As found in the file.
  std::uint64_t switch_count = 0;
  std::uint64_t cable_count = 0;

  /// As a failure names it.
  [[nodiscard]] std::string name_of(const Link& link) const {
    return switches[link.from] + "/" +
           (link.from_port == 0 ? switches[link.to] : "port" + std::to_string(link.from_port));
  }
};

/// What Slurm knows of a cluster: which hosts lie under which switches, or in which blocks.
struct SchedulingTree {
  struct Switch {
    std::string name;
    std::vector<std::string> hosts;
    std::vector<std::uint32_t> children;  ///< Each stands before its parents
  };

  std::vector<Switch> switches;
  bool of_blocks = false;  ///< The switches are blocks, and nothing is said of the network
};

/// What a scheduling tree lacks.
struct TreeCabling {
  Bandwidth port_rate;
  std::uint32_t nics = 1;  ///< Of a host
  std::uint32_t rails = 1;
  std::vector<double> oversubscription;  ///< Leaves first; 1 where not listed
};

/// Gives each of the tree's leaves a switch for each rail, and each switch the uplinks that its
/// oversubscription leaves it. Throws KeyError.
[[nodiscard]] ClusterMap cable_tree(SchedulingTree tree, const TreeCabling& cabling);

}  // namespace fabricsim
