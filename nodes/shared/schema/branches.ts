/** The keywords that apply further schemas to the same value. */

import { isObject, show } from '../values';
import { isNameList, presenceCheck } from './assertions';
import { closestFaults } from './closest';
import { collect, faultAt, itIs, NO_FAULTS, type Check, type Step } from './faults';
import { listedChecks } from './members';
import { childOf, refuse, refuseSetting, type Builder, type Fields } from './parts';

/** Runs a branch that may fail without harm. What it evaluated counts only if it passes. */
function attempt(branch: Check, value: unknown, evaluated?: Set<Step>) {
  const own = evaluated && new Set<Step>();
  const faults = branch(value, own);
  if (!faults.length) own?.forEach((step) => evaluated?.add(step));
  return { faults, own };
}

export const allOfKeyword: Builder<unknown> = (part, keyword) => {
  const branches = listedChecks(part, keyword);
  return (value, evaluated) => collect(branches, (branch) => branch(value, evaluated));
};

export const choiceKeyword: Builder<unknown> = (part, keyword) => {
  const branches = listedChecks(part, keyword);
  return (value, evaluated) => {
    const results = [];
    for (const branch of branches) {
      const result = attempt(branch, value, evaluated);
      if (keyword === 'anyOf' && !evaluated && !result.faults.length) return NO_FAULTS;
      results.push(result);
    }
    const fitting = results.flatMap(({ faults }, index) => (faults.length ? [] : [index + 1]));
    if (!fitting.length) {
      // The value is refused anyway, and the members that some branch knows are not the cause.
      for (const { own } of results) own?.forEach((step) => evaluated?.add(step));
      const failures = results.map(({ faults }) => faults);
      return closestFaults(keyword, failures);
    }
    if (keyword === 'anyOf' || fitting.length === 1) return NO_FAULTS;
    const found = () => `${itIs(value)}, which fits alternatives ${fitting.join(' and ')}`;
    return faultAt(keyword, 'must fit exactly one alternative', found);
  };
};

export const notKeyword: Builder<unknown> = (part, keyword, schema) => {
  const forbidden = childOf(part, keyword);
  const want = `must not fit ${show(schema)}`;
  return (value) =>
    forbidden(value).length ? NO_FAULTS : faultAt(keyword, want, () => itIs(value));
};

export const ifKeyword: Builder<unknown> = (part, keyword) => {
  const [condition, then, otherwise] = [keyword, 'then', 'else'].map((name) =>
    name in part.schema ? childOf(part, name) : () => NO_FAULTS,
  );
  return (value, evaluated) =>
    (attempt(condition, value, evaluated).faults.length ? otherwise : then)(value, evaluated);
};

export const dependentKeyword: Builder<Fields> = (part, keyword, entries) => {
  if (!isObject(entries)) refuseSetting(part, keyword, 'an object whose keys are field names');
  const checks = Object.entries(entries).map(([name, entry]) => {
    if (keyword !== 'dependentSchemas' && isNameList(entry)) {
      return { name, check: presenceCheck(keyword, entry, ` when ${show(name)} is given`) };
    }
    if (keyword === 'dependentRequired') {
      refuse(part, `must list field names, but ${itIs(entry)}`, keyword, name);
    }
    return { name, check: childOf(part, keyword, name) };
  });
  return (fields, evaluated) =>
    collect(checks, ({ name, check }) =>
      Object.hasOwn(fields, name) ? check(fields, evaluated) : NO_FAULTS,
    );
};
