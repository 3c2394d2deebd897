/** Opens workspaces, and provides the policy, trust, grants and publishes of each. */
@NullMarked
package dev.countersign.app.workspace;

import org.jspecify.annotations.NullMarked;
