mod model;
mod rows;
mod walk;
