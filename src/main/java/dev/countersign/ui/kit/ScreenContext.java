package dev.countersign.ui.kit;

import dev.countersign.app.Countersign;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * The dependencies of the History, Rules and Trust screens.
 *
 * @param currentWorkspace supplies the workspace that is currently open on the Work screen
 * @param onChange called after rules, trust or grants have changed
 */
public record ScreenContext(
    Countersign app,
    DialogHost dialogHost,
    Supplier<Optional<Path>> currentWorkspace,
    Runnable onChange) {}
