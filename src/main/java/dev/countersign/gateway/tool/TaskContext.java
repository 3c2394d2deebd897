package dev.countersign.gateway.tool;

import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.approval.Authorizer;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.policy.RuleFiles;
import dev.countersign.sandbox.SandboxBackend;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.stage.Stage;

/**
 * The objects that exist once per task. Only wiring code takes it, to pass them to constructors.
 */
public record TaskContext(
    Workspace workspace,
    Stage stage,
    FileEffectAnalyzer fileAnalyzer,
    Authorizer authorizer,
    SandboxBackend sandbox,
    HostEnvironment host,
    SecretRedactor redactor,
    RuleFiles ruleFiles) {}
