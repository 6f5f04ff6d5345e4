"""The experiments of Pina, Serón, Cerezo and Gutiérrez, on the kitchen sample."""
