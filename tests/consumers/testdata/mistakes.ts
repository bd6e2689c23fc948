// The compiler must accept and refuse these. They never run.
import * as hatalos from "@hatalos/pulumi-hatalos";
import * as pulumi from "@pulumi/pulumi";

type Pool = hatalos.types.input.PoolArgs;

export const sizeMayBeAnOutput: Pool = { name: "cp", count: 3, size: pulumi.secret("m1.medium") };
// @ts-expect-error A count decides which resources exist.
export const countMustBePlain: Pool = { name: "cp", count: pulumi.output(3) };
// @ts-expect-error The kind is an enum.
export const kindMustBeKnown: hatalos.types.input.EndpointArgs = { kind: "haproxy" };
// @ts-expect-error Both versions are required.
export const versionsAreRequired: hatalos.HATalosClusterArgs = { controlPlanes: [] };
