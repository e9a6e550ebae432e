#include "validate/robust_fit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include <Eigen/Cholesky>
#include <unsupported/Eigen/NonLinearOptimization>

namespace fabricsim {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The scatter of a sample about a good model, as a share of its time.
constexpr double sample_scatter = 0.035;
/// Errors well past these shares count as outliers: in the first search, and in the last.
constexpr double wide_outlier = 0.5;
constexpr double tight_outlier = 0.05;
/// Data determines a parameter if it leaves less than this share of the default's uncertainty.
constexpr double determined_share = 0.45;
/// A parameter further than this factor from its default must save a misfit of three standard
/// deviations.
constexpr double stray_factor = 2;
constexpr double telling_misfit = 9;
/// What a step past a bound costs, in standard deviations per unit.
constexpr double bound_stiffness = 500;
constexpr int most_steps = 40;

/// A parameter as the search sees it: the log of its ratio to its default.
struct Coordinate {
  std::size_t index = 0;  ///< In parameters_of()
  double offset = 0;      ///< Added to a time, so that it can be zero
  double origin = 0;
  double spread = 0;  ///< How far from its default it may well be
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();

  [[nodiscard]] double position(double value) const {
    return std::log((value + offset) / (origin + offset));
  }
  [[nodiscard]] double value(double position) const {
    constexpr double farthest = 20;
    return (origin + offset) * std::exp(std::clamp(position, -farthest, farthest)) - offset;
  }
};

/// What the GPU does is much the same on every cluster. What the network and its CPU do is not.
double spread_of(const Parameter& parameter) {
  const std::string& key = parameter.key;
  const bool link = key.starts_with("links.");
  if (parameter.kind == Parameter::Kind::share) return link ? 0.5 : 0.2;
  if (key.ends_with("simple_posts")) return 0.2;
  if (key.ends_with("launch")) return 0.3;
  if (parameter.kind != Parameter::Kind::time || key.starts_with("protocols.")) return 0.5;
  return link || key.ends_with("per_post") ? 2 : 1.2;
}

Coordinate coordinate_of(const Parameter& parameter, std::size_t index) {
  Coordinate coordinate{
      .index = index, .origin = parameter.value(), .spread = spread_of(parameter)};
  if (parameter.kind == Parameter::Kind::time) {
    coordinate.offset = (100_ns).seconds();
    coordinate.least = coordinate.position(0);
  } else if (parameter.kind == Parameter::Kind::share) {
    coordinate.most = coordinate.position(1);
  }
  return coordinate;
}

/// Cauchy's loss as the square of a residual, so that least squares minimises it.
double softened(double error, double outlier) {
  const double ratio = error / outlier;
  return std::copysign(outlier * std::sqrt(std::log1p(ratio * ratio)), error) / sample_scatter;
}

/// The residuals of the samples, then of each coordinate against its default, then its bounds.
class Residuals {
 public:
  Residuals(const FitProblem& problem, const ParameterKeys& free)
      : problem_(problem), costs_(problem.defaults), parameters_(parameters_of(costs_)) {
    for (std::size_t index = 0; index < parameters_.size(); ++index) {
      if (!free.contains(parameters_[index].key)) continue;
      coordinates_.push_back(coordinate_of(parameters_[index], index));
    }
  }
  Residuals(const Residuals&) = delete;
  Residuals& operator=(const Residuals&) = delete;

  // The four members that Eigen's optimiser calls.
  [[nodiscard]] int inputs() const { return static_cast<int>(coordinates_.size()); }
  [[nodiscard]] int values() const { return samples() + 2 * inputs(); }

  int operator()(const VectorXd& position, VectorXd& residuals) {
    move_to(position);
    problem_.errors(costs_, {residuals.data(), problem_.samples});
    for (int row = 0; row < samples(); ++row) residuals[row] = softened(residuals[row], outlier_);
    for (int axis = 0; axis < inputs(); ++axis) {
      const Coordinate& coordinate = coordinates_[axis];
      const double at = position[axis];
      residuals[samples() + axis] = at / coordinate.spread;
      residuals[samples() + inputs() + axis] =
          bound_stiffness * (at - std::clamp(at, coordinate.least, coordinate.most));
    }
    return 0;
  }

  /// Eigen's own differences step by a share of each coordinate, and these are often zero.
  int df(const VectorXd& position, MatrixXd& jacobian) {
    constexpr double step = 1e-5;
    VectorXd here(values());
    VectorXd there(values());
    (*this)(position, here);
    for (int axis = 0; axis < inputs(); ++axis) {
      VectorXd moved = position;
      moved[axis] += step;
      (*this)(moved, there);
      jacobian.col(axis) = (there - here) / step;
    }
    return 0;
  }

  [[nodiscard]] VectorXd position_of(Costs costs) const {
    const std::vector<Parameter> parameters = parameters_of(costs);
    VectorXd position(inputs());
    for (int axis = 0; axis < inputs(); ++axis) {
      position[axis] = coordinates_[axis].position(parameters[coordinates_[axis].index].value());
    }
    return position;
  }

  void minimise(VectorXd& position, double outlier) {
    outlier_ = outlier;
    if (inputs() == 0) return;
    Eigen::LevenbergMarquardt<Residuals> optimiser(*this);
    optimiser.parameters.maxfev = most_steps;
    optimiser.parameters.ftol = 1e-4;
    // All coordinates are logs, so one trust region of about a factor of e suits them all.
    optimiser.parameters.factor = 1;
    optimiser.useExternalScaling = true;
    optimiser.diag = VectorXd::Ones(inputs());
    optimiser.minimize(position);
  }

  [[nodiscard]] Fit fit_at(VectorXd position) {
    Fit fit;
    for (int axis = 0; axis < inputs(); ++axis) {
      const Coordinate& coordinate = coordinates_[axis];
      position[axis] = std::clamp(position[axis], coordinate.least, coordinate.most);
      fit.fitted.insert(key(axis));
    }
    VectorXd residuals(values());
    (*this)(position, residuals);
    for (const Parameter& parameter : parameters_) parameter.set(std::max(parameter.value(), 0.0));
    fit.costs = costs_;
    fit.misfit = residuals.squaredNorm();
    return fit;
  }

  /// What the samples and the defaults say of the coordinates, each in units of its spread.
  [[nodiscard]] MatrixXd information_at(const VectorXd& position) {
    MatrixXd jacobian(values(), inputs());
    df(position, jacobian);
    MatrixXd information = MatrixXd::Identity(inputs(), inputs());
    for (int a = 0; a < inputs(); ++a) {
      for (int b = 0; b < inputs(); ++b) {
        information(a, b) += coordinates_[a].spread * coordinates_[b].spread *
                             jacobian.col(a).head(samples()).dot(jacobian.col(b).head(samples()));
      }
    }
    return information;
  }

  [[nodiscard]] const std::string& key(int axis) const {
    return parameters_[coordinates_[axis].index].key;
  }

 private:
  [[nodiscard]] int samples() const { return static_cast<int>(problem_.samples); }

  void move_to(const VectorXd& position) {
    for (int axis = 0; axis < inputs(); ++axis) {
      parameters_[coordinates_[axis].index].set(coordinates_[axis].value(position[axis]));
    }
  }

  const FitProblem& problem_;
  Costs costs_;
  std::vector<Parameter> parameters_;  ///< Into costs_
  std::vector<Coordinate> coordinates_;
  double outlier_ = tight_outlier;
};

/// The parameters that are not fixed and that move some prediction, if only when far off.
ParameterKeys influential_keys(const FitProblem& problem) {
  Costs costs = problem.defaults;
  std::vector<double> usual(problem.samples);
  std::vector<double> moved(problem.samples);
  problem.errors(costs, usual);
  ParameterKeys keys;
  for (const Parameter& parameter : parameters_of(costs)) {
    if (problem.fixed.contains(parameter.key)) continue;
    const double value = parameter.value();
    parameter.set(parameter.kind == Parameter::Kind::time ? value + (10_us).seconds() : value / 8);
    problem.errors(costs, moved);
    parameter.set(value);
    if (moved != usual) keys.insert(parameter.key);
  }
  return keys;
}

/// Drops the least certain parameter until all are certain enough: of two that only count as a
/// sum, the second is determined once the first is fixed.
ParameterKeys determined_keys(const FitProblem& problem, const Fit& fit) {
  Residuals residuals(problem, fit.fitted);
  MatrixXd information = residuals.information_at(residuals.position_of(fit.costs));
  ParameterKeys keys = fit.fitted;
  while (!keys.empty()) {
    const MatrixXd covariance =
        information.llt().solve(MatrixXd::Identity(information.rows(), information.cols()));
    int loosest = -1;
    for (int axis = 0; axis < residuals.inputs(); ++axis) {
      if (!keys.contains(residuals.key(axis))) continue;
      if (loosest < 0 || covariance(axis, axis) > covariance(loosest, loosest)) loosest = axis;
    }
    if (std::sqrt(covariance(loosest, loosest)) < determined_share) break;
    keys.erase(residuals.key(loosest));
    information.row(loosest).setZero();
    information.col(loosest).setZero();
    information(loosest, loosest) = 1;
  }
  return keys;
}

Fit refit(const FitProblem& problem, const ParameterKeys& free, const Costs& start) {
  Residuals residuals(problem, free);
  VectorXd position = residuals.position_of(start);
  // The second search starts with a fresh trust region, which frees one that a bound has stalled.
  residuals.minimise(position, tight_outlier);
  residuals.minimise(position, tight_outlier);
  return residuals.fit_at(position);
}

/// A parameter may stray far to mend a few small errors of the model, and then rule a larger run.
/// Gives the best fit with one such back at its default, if the data hardly tells the difference.
std::optional<Fit> without_a_stray(const FitProblem& problem, const Fit& fit) {
  const Residuals residuals(problem, fit.fitted);
  const VectorXd position = residuals.position_of(fit.costs);
  std::optional<Fit> best;
  for (int axis = 0; axis < residuals.inputs(); ++axis) {
    if (std::abs(position[axis]) < std::log(stray_factor)) continue;
    ParameterKeys others = fit.fitted;
    others.erase(residuals.key(axis));
    const Fit simpler = refit(problem, others, fit.costs);
    if (simpler.misfit < (best ? best->misfit : fit.misfit + telling_misfit)) best = simpler;
  }
  return best;
}

}  // namespace

Fit fit_costs(const FitProblem& problem, const Costs& start) {
  Residuals residuals(problem, influential_keys(problem));
  VectorXd position = residuals.position_of(start);
  residuals.minimise(position, wide_outlier);
  residuals.minimise(position, tight_outlier);
  return residuals.fit_at(position);
}

Fit keep_determined(const FitProblem& problem, const Fit& fit) {
  Fit kept = refit(problem, determined_keys(problem, fit), fit.costs);
  while (const std::optional<Fit> simpler = without_a_stray(problem, kept)) kept = *simpler;
  return kept;
}

}  // namespace fabricsim
