/**
 * The JavaFX front end: FXML views that only bind, and view models that call {@code app} off the UI
 * thread. Untrusted text always passes through {@code TextSanitizer}.
 */
@NullMarked
package dev.countersign.ui;

import org.jspecify.annotations.NullMarked;
