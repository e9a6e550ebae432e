#include "sim/shortcuts/listed_fabric.hpp"

#include "fabrics/spec.hpp"
#include "fabrics/wiring.hpp"

namespace fabricsim {
namespace {

struct ListedRoutes {
  std::vector<Bandwidth> rates;
  std::vector<std::vector<Route>> routes;
};

class ListedRouter final : public Router {
 public:
  explicit ListedRouter(const ListedRoutes& listed) : listed_(listed) {}

  bool route(const Connection& connection, std::span<const std::uint32_t> /*flows_on_link*/,
             Route& route) override {
    route = listed_.routes[connection.source][connection.nic];
    return true;
  }
  bool adaptive() const override { return false; }
  Bandwidth rate(LinkId link) const override { return listed_.rates[link]; }
  std::vector<Duration> change_dates() const override { return {}; }
  std::vector<LinkId> apply_next_change() override { return {}; }
  std::optional<Symmetry> symmetry(std::span<const GpuId> /*gpus*/) const override { return {}; }

 private:
  const ListedRoutes& listed_;
};

class ListedFabric final : public Fabric {
 public:
  explicit ListedFabric(ListedRoutes listed) : listed_(std::move(listed)) {}

  const FabricShape& shape() const override { return shape_; }
  std::uint32_t link_count() const override {
    return static_cast<std::uint32_t>(listed_.rates.size());
  }
  std::string link_name(LinkId link) const override { return std::to_string(link); }
  const std::vector<std::string>& tier_names() const override { return tiers_; }
  std::uint32_t tier_of(LinkId /*link*/) const override { return 0; }
  double nic_health(std::uint32_t /*node*/, NicIndex /*nic*/) const override { return 1; }
  Wiring wiring() const override { return {}; }
  std::string_view type_name() const override { return tiers_[0]; }
  const TransportSpec* transport() const override { return nullptr; }
  Routing routing() const override { return Routing::ecmp; }
  std::span<const Damage> damages() const override { return {}; }
  Warnings warnings() const override { return {}; }
  std::unique_ptr<Router> make_router(const RoutingOptions& /*options*/) const override {
    return std::make_unique<ListedRouter>(listed_);
  }

 private:
  ListedRoutes listed_;
  FabricShape shape_{.nodes = static_cast<std::uint32_t>(listed_.routes.size())};
  std::vector<std::string> tiers_{"listed"};
};

}  // namespace

std::unique_ptr<Fabric> make_listed_fabric(std::vector<Bandwidth> rates,
                                           std::vector<std::vector<Route>> routes) {
  return std::make_unique<ListedFabric>(ListedRoutes{std::move(rates), std::move(routes)});
}

}  // namespace fabricsim
