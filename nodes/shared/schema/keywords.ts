/** Every keyword that is checked, by the kind of value that it looks at. */

import * as assertions from './assertions';
import * as branches from './branches';
import { formatKeyword } from './formats';
import * as members from './members';
import { childOf, type Builder, type Keyword } from './parts';
import { patternKeyword } from './patterns';
import * as references from './references';

// These three builders make no check of their own, but a fault inside them is still refused.
const definitions: Builder<never> = (part, keyword) => void members.namedChecks(part, keyword);
const outcome: Builder<never> = (part, keyword) => void childOf(part, keyword);
const count: Builder<never> = (part, keyword) => void assertions.statedCount(part, keyword);

function forKind(kind: Keyword['kind'], builders: Record<string, Builder<never>>) {
  return Object.entries(builders).map(([keyword, build]) => [keyword, { kind, build }] as const);
}

export const KEYWORDS: ReadonlyMap<string, Keyword> = new Map([
  ...forKind('any', {
    type: assertions.typeKeyword,
    enum: assertions.enumKeyword,
    const: assertions.constKeyword,
    allOf: branches.allOfKeyword,
    anyOf: branches.choiceKeyword,
    oneOf: branches.choiceKeyword,
    not: branches.notKeyword,
    if: branches.ifKeyword,
    then: outcome,
    else: outcome,
    $ref: references.referenceKeyword,
    $dynamicRef: references.dynamicReferenceKeyword,
    $id: references.idKeyword,
    $anchor: references.anchorKeyword,
    $dynamicAnchor: references.anchorKeyword,
    $defs: definitions,
    definitions,
  }),
  ...forKind('number', {
    minimum: assertions.boundKeyword,
    maximum: assertions.boundKeyword,
    exclusiveMinimum: assertions.boundKeyword,
    exclusiveMaximum: assertions.boundKeyword,
    multipleOf: assertions.multipleKeyword,
  }),
  ...forKind('string', {
    minLength: assertions.sizeKeyword('character'),
    maxLength: assertions.sizeKeyword('character'),
    pattern: patternKeyword,
    format: formatKeyword,
  }),
  ...forKind('array', {
    items: members.itemsKeyword,
    prefixItems: members.prefixItemsKeyword,
    additionalItems: members.additionalItemsKeyword,
    unevaluatedItems: members.unevaluatedKeyword,
    minItems: assertions.sizeKeyword('item'),
    maxItems: assertions.sizeKeyword('item'),
    uniqueItems: assertions.uniqueKeyword,
    contains: members.containsKeyword,
    minContains: count,
    maxContains: count,
  }),
  ...forKind('object', {
    properties: members.propertiesKeyword,
    patternProperties: members.patternPropertiesKeyword,
    additionalProperties: members.additionalPropertiesKeyword,
    unevaluatedProperties: members.unevaluatedKeyword,
    propertyNames: members.propertyNamesKeyword,
    required: assertions.requiredKeyword,
    minProperties: assertions.sizeKeyword('field'),
    maxProperties: assertions.sizeKeyword('field'),
    dependencies: branches.dependentKeyword,
    dependentRequired: branches.dependentKeyword,
    dependentSchemas: branches.dependentKeyword,
  }),
]);
