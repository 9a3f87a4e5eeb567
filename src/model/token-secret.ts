import { hash, randomBytes } from 'node:crypto';

export function generateSecret(): string {
  return randomBytes(24).toString('base64url');
}

export function generateToken(): string {
  return `cronce_${generateSecret()}`;
}

/** A secret has 192 random bits, so a fast hash is enough. */
export function digest(secret: string): string {
  return hash('sha256', secret);
}
