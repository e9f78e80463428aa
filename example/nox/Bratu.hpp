// −Δu = λ eᵘ on the unit square with u = 0 round it, as NOX wants it. It knows nothing of failures.
#pragma once

#include <Thyra_StateFuncModelEvaluatorBase.hpp>
#include <Thyra_TpetraThyraWrappers.hpp>
#include <Tpetra_CrsMatrix.hpp>

using Map = Tpetra::Map<>;
using Point = Map::global_ordinal_type;
using Vector = Tpetra::Vector<double>;
using Matrix = Tpetra::CrsMatrix<double>;
using Strategy = Thyra::LinearOpWithSolveFactoryBase<double>;

class Bratu final : public Thyra::StateFuncModelEvaluatorBase<double> {
 public:
  static constexpr Point side = 64;

  Bratu(const Teuchos::RCP<const Map>& map, double lambda, Teuchos::RCP<const Strategy> strategy)
      : laplacian_(laplacianOn(map)),
        space_(Thyra::createVectorSpace<double>(map)),
        weight_(lambda / ((side + 1) * (side + 1))),
        strategy_(std::move(strategy)) {}

  Teuchos::RCP<const Thyra::VectorSpaceBase<double>> get_x_space() const override { return space_; }
  Teuchos::RCP<const Thyra::VectorSpaceBase<double>> get_f_space() const override { return space_; }
  Teuchos::RCP<const Strategy> get_W_factory() const override { return strategy_; }
  Teuchos::RCP<Thyra::LinearOpBase<double>> create_W_op() const override {
    const Teuchos::RCP<Tpetra::Operator<double>> matrix = laplacianOn(laplacian_->getRowMap());
    return Thyra::createLinearOp(matrix, space_, space_);
  }

  InArgs<double> createInArgs() const override {
    InArgsSetup<double> arguments;
    arguments.setModelEvalDescription("Bratu");
    arguments.setSupports(IN_ARG_x);
    return arguments;
  }

 private:
  using Unwrap = Thyra::TpetraOperatorVectorExtraction<double, int, Point, Map::node_type>;

  static Teuchos::RCP<Matrix> laplacianOn(const Teuchos::RCP<const Map>& map) {
    auto matrix = Teuchos::rcp(new Matrix(map, 5));
    for (int row = 0; row <= map->getMaxLocalIndex(); ++row) {
      const Point point = map->getGlobalElement(row);
      const auto add = [&](Point other, double value) {
        matrix->insertGlobalValues(point, 1, &value, &other);
      };
      add(point, 4);
      if (point % side > 0) add(point - 1, -1);
      if (point % side < side - 1) add(point + 1, -1);
      if (point / side > 0) add(point - side, -1);
      if (point / side < side - 1) add(point + side, -1);
    }
    matrix->fillComplete();
    return matrix;
  }

  OutArgs<double> createOutArgsImpl() const override {
    OutArgsSetup<double> results;
    results.setModelEvalDescription("Bratu");
    results.setSupports(OUT_ARG_f);
    results.setSupports(OUT_ARG_W_op);
    return results;
  }

  void evalModelImpl(const InArgs<double>& in, const OutArgs<double>& out) const override {
    const auto u = Unwrap::getConstTpetraVector(in.get_x());
    const auto rows = static_cast<int>(u->getLocalLength());
    std::vector<double> sources = Teuchos::createVector(u->getData()());
    for (double& source : sources) source = weight_ * std::exp(source);
    if (const Teuchos::RCP<Thyra::VectorBase<double>> f = out.get_f(); !f.is_null()) {
      const auto residual = Unwrap::getTpetraVector(f);
      laplacian_->apply(*u, *residual);
      for (int row = 0; row < rows; ++row) residual->sumIntoLocalValue(row, -sources[row]);
    }
    if (out.get_W_op().is_null()) return;
    auto& jacobian = dynamic_cast<Matrix&>(*Unwrap::getTpetraOperator(out.get_W_op()));
    jacobian.resumeFill();
    for (int row = 0; row < rows; ++row) {
      const Point point = u->getMap()->getGlobalElement(row);
      const double value = 4 - sources[row];
      jacobian.replaceGlobalValues(point, 1, &value, &point);
    }
    jacobian.fillComplete();
  }

  Teuchos::RCP<const Matrix> laplacian_;
  Teuchos::RCP<const Thyra::VectorSpaceBase<double>> space_;
  double weight_;
  Teuchos::RCP<const Strategy> strategy_;
};
