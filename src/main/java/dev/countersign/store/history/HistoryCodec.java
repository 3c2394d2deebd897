package dev.countersign.store.history;

import static java.util.stream.Collectors.toUnmodifiableMap;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import dev.countersign.action.ActionEvent;
import dev.countersign.action.ActionId;
import dev.countersign.action.HistoryEvent;
import dev.countersign.action.Json;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/** Converts between {@link HistoryEvent} records and the stored kind, summary and details. */
final class HistoryCodec {
  /** The detail key of the action id. */
  static final String ACTION_KEY = "action";

  private static final String SUMMARY_KEY = "summary";
  private static final ObjectMapper MAPPER = createMapper();
  private static final Map<String, Class<?>> TYPES_BY_KIND =
      findEventTypes(HistoryEvent.class)
          .distinct()
          .collect(toUnmodifiableMap(HistoryCodec::getKind, type -> type));

  private static final Map<Class<?>, RecordComponent[]> RECORD_COMPONENTS =
      new ConcurrentHashMap<>();

  private HistoryCodec() {}

  private static ObjectMapper createMapper() {
    var builder = Json.MAPPER.rebuild().disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
    for (Class<?> type : List.of(String.class, List.class, Set.class, SortedMap.class)) {
      builder.withConfigOverride(
          type,
          override -> override.setNullHandling(JsonSetter.Value.forValueNulls(Nulls.AS_EMPTY)));
    }
    return builder
        .withConfigOverride(
            Optional.class,
            override ->
                override.setIncludeAsProperty(
                    JsonInclude.Value.construct(
                        JsonInclude.Include.NON_ABSENT, JsonInclude.Include.USE_DEFAULTS)))
        .build();
  }

  private static Stream<Class<?>> findEventTypes(Class<?> type) {
    if (type.isSealed()) {
      return Arrays.stream(type.getPermittedSubclasses()).flatMap(HistoryCodec::findEventTypes);
    }
    return type == HistoryEvent.Unknown.class ? Stream.empty() : Stream.of(type);
  }

  private static String getKind(Class<?> type) {
    return Objects.requireNonNull(
            type.getAnnotation(HistoryEvent.Kind.class), () -> type + " has no @Kind annotation")
        .value();
  }

  static String encodeKind(HistoryEvent event) {
    return event instanceof HistoryEvent.Unknown unknown
        ? unknown.kind()
        : getKind(event.getClass());
  }

  /**
   * Returns the details of {@code event}, with {@code actionId} if it is an {@link ActionEvent}.
   * Every other string value passes through {@code redactor}.
   */
  static JsonNode encodeDetails(
      HistoryEvent event, Optional<ActionId> actionId, UnaryOperator<String> redactor) {
    if (event instanceof HistoryEvent.Unknown unknown) {
      return redactStrings(unknown.details(), redactor);
    }
    ObjectNode fields = MAPPER.valueToTree(event);
    fields.remove(SUMMARY_KEY);
    var details = (ObjectNode) redactStrings(fields, redactor);
    if (event instanceof ActionEvent) {
      actionId.ifPresent(id -> details.put(ACTION_KEY, id.value()));
    }
    return details;
  }

  private static JsonNode redactStrings(JsonNode node, UnaryOperator<String> redactor) {
    if (node.isString()) {
      return StringNode.valueOf(redactor.apply(node.asString("")));
    }
    if (node.isArray()) {
      return MAPPER
          .createArrayNode()
          .addAll(node.valueStream().map(item -> redactStrings(item, redactor)).toList());
    }
    if (!node.isObject()) {
      return node;
    }
    ObjectNode copy = Json.createObject();
    node.forEachEntry((name, value) -> copy.set(name, redactStrings(value, redactor)));
    return copy;
  }

  /** Never throws: one corrupt entry must not hide the others. */
  static DecodedEntry decode(HistoryEntry entry) {
    JsonNode details = entry.parseDetailsOrText();
    return new DecodedEntry(
        entry,
        decodeEvent(entry, details)
            .orElseGet(() -> new HistoryEvent.Unknown(entry.kind(), entry.summary(), details)),
        details.path(ACTION_KEY).stringValueOpt().map(ActionId::new));
  }

  /** Decodes one task's entries, oldest first, and infers the action ids that old ones lack. */
  static List<DecodedEntry> decodeTask(List<HistoryEntry> entries) {
    return LegacyEntries.inferActionIds(entries.stream().map(HistoryCodec::decode).toList());
  }

  private static Optional<HistoryEvent> decodeEvent(HistoryEntry entry, JsonNode details) {
    Class<?> type = TYPES_BY_KIND.get(entry.kind());
    if (type == null || !(details instanceof ObjectNode stored)) {
      return Optional.empty();
    }
    ObjectNode fields = Json.createObject().setAll(stored).put(SUMMARY_KEY, entry.summary());
    LegacyEntries.addMissingFields(entry, fields);
    try {
      return Optional.of((HistoryEvent) MAPPER.treeToValue(fields, type))
          .filter(HistoryCodec::isComplete);
    } catch (JacksonException _) {
      return Optional.empty();
    }
  }

  /** Returns false if a component that has no empty value, such as an enum, was not stored. */
  private static boolean isComplete(HistoryEvent event) {
    try {
      for (RecordComponent component :
          RECORD_COMPONENTS.computeIfAbsent(event.getClass(), Class::getRecordComponents)) {
        if (component.getAccessor().invoke(event) == null) {
          return false;
        }
      }
      return true;
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("cannot read the components of " + event.getClass(), e);
    }
  }
}
