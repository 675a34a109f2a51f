/** A callback that is told how far a long read has come. Each call replaces the last, and '' means that it is over. */
export type Progress = (text: string) => void;
