package dev.countersign.ui.history;

import dev.countersign.app.history.HistoryQueryService;
import dev.countersign.policy.Budget;
import dev.countersign.store.spend.DailySpend;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.UiMessages;
import java.util.stream.DoubleStream;
import javafx.scene.Node;
import javafx.scene.chart.BarChart;
import javafx.scene.chart.CategoryAxis;
import javafx.scene.chart.NumberAxis;
import javafx.scene.chart.XYChart;
import javafx.scene.control.Tooltip;
import javafx.scene.shape.Line;

/** A bar chart of daily spend with a horizontal line at the cap. */
public final class DailySpendChart extends BarChart<String, Number> {
  private final Line capLine = new Line();

  private double cap;

  public DailySpendChart() {
    super(new CategoryAxis(), new NumberAxis());
    setAnimated(false);
    setLegendVisible(false);
    setVerticalGridLinesVisible(false);
    setBarGap(0);
    capLine.getStyleClass().add("cap-line");

    getPlotChildren().add(capLine);
    getCostAxis().setAutoRanging(false);
    getCostAxis().setMinorTickVisible(false);
    getCostAxis().setLabel("EUR");
  }

  private NumberAxis getCostAxis() {
    return (NumberAxis) getYAxis();
  }

  void showSpend(HistoryQueryService.Spend spend) {
    cap = spend.cap().map(Budget.DailyCap::euros).orElse(0.0);
    capLine.setVisible(spend.cap().isPresent());

    double maxValue =
        1.1
            * spend.days().stream()
                .mapToDouble(DailySpend::euros)
                .reduce(Math.max(cap, 0.05), Math::max);
    double magnitude = Math.pow(10, Math.floor(Math.log10(maxValue / 6)));
    double tickUnit =
        DoubleStream.of(1, 2, 5, 10)
            .map(factor -> factor * magnitude)
            .filter(step -> maxValue / step <= 6)
            .findFirst()
            .orElse(10 * magnitude);
    getCostAxis().setTickUnit(tickUnit);
    getCostAxis().setUpperBound(Math.ceil(maxValue / tickUnit) * tickUnit);
    setCategoryGap(Math.max(1, 240.0 / spend.days().size()));
    var series = new XYChart.Series<String, Number>();
    spend
        .days()
        .forEach(day ->
            series
                .getData()
                .add(new XYChart.Data<>(day.day().substring("yyyy-".length()), day.euros())));
    getData().clear();
    getData().add(series);
    for (int index = 0; index < spend.days().size(); index++) {
      DailySpend day = spend.days().get(index);
      Node bar = series.getData().get(index).getNode();
      String tooltipText = UiMessages.get("spend.bar", day.day(), day.euros());
      FxmlViews.setPseudoClass(bar, "over-cap", spend.cap().isPresent() && day.euros() > cap);
      Tooltip.install(bar, new Tooltip(tooltipText));
    }
  }

  @Override
  protected void layoutPlotChildren() {
    super.layoutPlotChildren();
    double height = Math.floor(getCostAxis().getDisplayPosition(cap)) + 0.5;
    capLine.setStartY(height);
    capLine.setEndY(height);
    capLine.setEndX(getXAxis().getWidth());

    capLine.toFront();
  }
}
