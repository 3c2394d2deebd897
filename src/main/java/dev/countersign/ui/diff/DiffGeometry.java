package dev.countersign.ui.diff;

/**
 * The horizontal measures that all rows of a diff share.
 *
 * @param bothLineNumbers whether a row has the old and the new number, as in a unified diff
 * @param digitCount the length of the highest line number
 * @param columnCount the number of characters that fit one side
 * @param hunkColumnCount the same for the first row of a hunk, which also has its controls
 */
record DiffGeometry(
    boolean sideBySide,
    boolean bothLineNumbers,
    int digitCount,
    int columnCount,
    int hunkColumnCount) {
  static final double CHECK_BOX_WIDTH = 22;
  static final double STEP_LINK_WIDTH = 50;
  static final double VIEWED_MARK_WIDTH = 22;
  static final double SCROLL_BAR_WIDTH = 12;

  private static final int MIN_COLUMN_COUNT = 20;

  /**
   * Computes the geometry of a list that is {@code width} pixels wide.
   *
   * @param controlsWidth the width of the controls at the end of a hunk's first row
   */
  static DiffGeometry of(
      FileDiffModel fileDiff, boolean unified, double width, double controlsWidth) {
    boolean sideBySide = fileDiff.hasTwoSides() && !unified;
    boolean bothLineNumbers = fileDiff.hasTwoSides() && unified;
    int digitCount = Integer.toString(fileDiff.getMaxLineNumber()).length();
    double textWidth =
        (width - SCROLL_BAR_WIDTH) / (sideBySide ? 2 : 1)
            - computeGutterWidth(bothLineNumbers, digitCount)
            - CodeLine.SIGN_WIDTH;
    return new DiffGeometry(
        sideBySide,
        bothLineNumbers,
        digitCount,
        countColumns(textWidth),
        countColumns(textWidth - controlsWidth));
  }

  private static int countColumns(double width) {
    return Math.max(MIN_COLUMN_COUNT, (int) (width / CodeLine.CHARACTER_WIDTH));
  }

  private static double computeGutterWidth(boolean bothLineNumbers, int digitCount) {
    return CHECK_BOX_WIDTH
        + Math.ceil((bothLineNumbers ? 2 * digitCount + 1 : digitCount) * CodeLine.CHARACTER_WIDTH);
  }

  /** Returns the width of the check box and the line numbers. */
  double getGutterWidth() {
    return computeGutterWidth(bothLineNumbers, digitCount);
  }
}
